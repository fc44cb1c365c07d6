// Confluent's qualified subjects. `:.staging:orders` is the subject `orders` of the context `.staging`, and
// `:.staging:` stands for the context itself. Each context has ids of its own.

export const DEFAULT_CONTEXT = ".";
/** This context holds no schemas, only the settings that every context falls back to. */
export const GLOBAL_CONTEXT = ".__GLOBAL";
/** A subject prefix may name all contexts, as in `:*:orders`. */
export const EVERY_CONTEXT = "*";

export interface QualifiedSubject {
  /** The context starts with a dot, unless it is EVERY_CONTEXT. */
  readonly context: string;
  /** The name is empty if the context itself is meant. */
  readonly name: string;
}

/** Whether the subject names a context explicitly, even the default one, as `:.:orders` does. */
export function namesContext(subject: string): boolean {
  return subject.startsWith(":.") || subject.startsWith(":*:");
}

export function splitSubject(subject: string): QualifiedSubject {
  if (!namesContext(subject)) return { context: DEFAULT_CONTEXT, name: subject };
  const end = subject.indexOf(":", 1);
  return end < 0
    ? { context: subject.slice(1), name: "" }
    : { context: subject.slice(1, end), name: subject.slice(end + 1) };
}

export function contextOf(subject: string): string {
  return splitSubject(subject).context;
}

/** Spells a subject as a registry does, which is without a prefix in the default context. */
export function joinSubject(context: string, name = ""): string {
  return context === DEFAULT_CONTEXT ? name : `:${context}:${name}`;
}

/** Resolves the subject of a reference or an alias. Unless it names another context, it is in its owner's `context`. */
export function subjectWithin(context: string, subject: string): string {
  const target = splitSubject(subject);
  return target.context === DEFAULT_CONTEXT && context !== DEFAULT_CONTEXT
    ? joinSubject(context, subject)
    : joinSubject(target.context, target.name);
}

/** Parses the path segment after `/contexts/`, if it is valid. The dot and the colons are optional there. */
export function contextNamed(segment: string): string | undefined {
  const name = segment.replace(/^:/, "").replace(/:$/, "");
  if (name.includes(":")) return undefined;
  return name.startsWith(".") ? name : `.${name}`;
}
