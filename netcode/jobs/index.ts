export { type Job, JobQueue } from './job-queue.js';
export { JobTimer, type Reservation } from './job-timer.js';
export { JobWorker, type JobWorkerOptions } from './job-worker.js';
export { type Alarm, type RunningWorker, startWorker } from './start-worker.js';
