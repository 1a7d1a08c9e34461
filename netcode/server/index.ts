export { ConnectionError } from '../protocol/errors.js';
export type { Authenticate, AuthenticationRequest } from '../relay/authentication.js';
export type { RelayLimits } from '../relay/limits.js';
export type { Log } from '../relay/log.js';
export { type Overload, RuleError } from '../room/problems.js';
export { type Relay, type RelayOptions, relay } from './relay.js';
export { type ServeOptions, type Server, serve } from './serve.js';
export type { Readiness } from './server-core.js';
