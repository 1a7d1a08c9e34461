/** The lab's page. */
export {};
