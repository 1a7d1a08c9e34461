export { type Overload, RuleError } from '../authority/problems.js';
export { type ServeOptions, type Server, serve } from './serve.js';
