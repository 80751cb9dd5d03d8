// Stands in for Node's module, which takes 8 ms to load. The page's server speaks only HTTP/1.1,
// and its library only asks whether a request is of the other kind.
export class Http2ServerRequest {}
export const constants = {};
