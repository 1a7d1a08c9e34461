/** CLOCK_MONOTONIC, which every process and the delay line share. */
export const sharedNow = () => Number(process.hrtime.bigint()) / 1e6;
