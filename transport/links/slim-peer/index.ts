/**
 * simple-peer, which the build bundles with the stand-ins beside this file. Its own ports of Node's
 * streams and buffers are three quarters of its size, and need globals that a page lacks.
 */
export { default } from 'simple-peer';
