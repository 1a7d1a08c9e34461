/** Stands in for `debug`. */
export = () => (): void => {};
