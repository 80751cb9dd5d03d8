// Stands in for the RegExp constructor in marked and the schemas. They make dozens of long expressions as they load,
// which takes longer than reading a TODO, and most texts need few of them.

const LONG = 100;

/** @param {string} source @param {string} [flags] */
function lazyRegExp(source, flags) {
  const isSlow = source.length > LONG || source.includes("\\p{");
  if (!isSlow) return new globalThis.RegExp(source, flags);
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
