/** Stands in for `buffer`, which simple-peer uses only to wrap what arrives. */
export = { Buffer: { from: (bytes: ArrayBuffer): Uint8Array => new Uint8Array(bytes) } };
