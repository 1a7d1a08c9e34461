/** 144 random bits. `getRandomValues`, unlike the rest of Web Crypto, works on any page. */
export function newToken(): string {
  return btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(18))));
}
