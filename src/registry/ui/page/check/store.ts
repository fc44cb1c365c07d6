import type { Draft } from "./draft.js";

interface Drafts {
  /** Undefined until something is put into the form. */
  readonly current?: Draft;
  /** Whether `current` holds the user's own work, and not just a version's text. */
  readonly isEdited: boolean;
  /** The drafts that "Start from" or a link has put aside, the latest last. */
  readonly aside: readonly Draft[];
}

/** Holds the drafts that the browser's storage has no room for, so that they last until the page is reloaded. */
const unsaved = new Map<string, Drafts>();

window.addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

function stored(key: string): Drafts | undefined {
  try {
    return (JSON.parse(sessionStorage.getItem(key) ?? "null") as Drafts | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** A subject's drafts. They stay in this tab's storage, so they survive a reload and never reach an address. */
export class DraftStore {
  private readonly key: string;
  private drafts: Drafts;

  constructor(subject = "") {
    // Registries behind one proxy share an origin, and so its storage.
    this.key = JSON.stringify(["avrolve drafts", window.location.pathname.replace(/\/$/, ""), subject]);
    this.drafts = unsaved.get(this.key) ?? stored(this.key) ?? { isEdited: false, aside: [] };
  }

  get current(): Draft | undefined {
    return this.drafts.current;
  }

  get asideCount(): number {
    return this.drafts.aside.length;
  }

  get isSaved(): boolean {
    return !unsaved.has(this.key);
  }

  edit(current: Draft): void {
    this.save({ ...this.drafts, current, isEdited: true });
  }

  /** Puts the user's own work aside. */
  startFrom(current: Draft, isEdited: boolean): void {
    this.save({ current, isEdited, aside: [...this.drafts.aside, ...this.ownWork()] });
  }

  /** The present draft goes to the far end, so that repeating this passes through them all. */
  restore(): void {
    const { aside } = this.drafts;
    this.save({ current: aside.at(-1)!, isEdited: true, aside: [...this.ownWork(), ...aside.slice(0, -1)] });
  }

  private ownWork(): Draft[] {
    const { current, isEdited } = this.drafts;
    return current && isEdited && current.schema.trim() !== "" ? [current] : [];
  }

  private save(drafts: Drafts): void {
    this.drafts = drafts;
    try {
      sessionStorage.setItem(this.key, JSON.stringify(drafts));
      unsaved.delete(this.key);
    } catch {
      unsaved.set(this.key, drafts);
    }
  }
}
