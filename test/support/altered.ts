/** The log, with some of its methods replaced. */
export function altered(log, changes) {
  return new Proxy(log, { get: (_, name) => changes[name] ?? log[name]?.bind?.(log) ?? log[name] });
}
