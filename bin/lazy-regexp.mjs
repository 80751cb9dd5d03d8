// Stands in for the RegExp constructor in marked's part of the bundle. marked makes some twenty expressions with
// Unicode classes as it loads, which takes longer than reading a TODO, and most texts need few of them.

/** @param {string} source @param {string} [flags] */
function lazyRegExp(source, flags) {
  if (!source.includes("\\p{")) return new globalThis.RegExp(source, flags);
  /** @type {RegExp | undefined} */
  let made;
  const real = () => {
    made ??= new globalThis.RegExp(source, flags);
    return made;
  };
  return new Proxy(/(?:)/, {
    get(_, name) {
      // marked builds one expression from the text of another.
      if (name === "source") return source;
      const value = Reflect.get(real(), name);
      return typeof value === "function" ? value.bind(made) : value;
    },
    set: (_, name, value) => Reflect.set(real(), name, value),
  });
}

export { lazyRegExp as RegExp };
