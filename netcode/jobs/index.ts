export type { Job, Reservation } from './job.js';
export { JobQueue } from './job-queue.js';
export { JobTimer } from './job-timer.js';
export { JobWorker, type JobWorkerOptions } from './job-worker.js';
export { type Alarm, type RunningWorker, startWorker } from './start-worker.js';
