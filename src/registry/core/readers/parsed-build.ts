// Tells whether a reader's build can read a version, and which of its fields the version no longer fills. Both the
// server and the command line use this.
import type { Finding } from "../../../compat/finding.js";
import { PairChecker } from "../../../compat/pair/checker.js";
import { branchesOf } from "../../../compat/pair/place.js";
import { byLocation, findingOf, isBreak } from "../../../compat/pair/wording.js";
import { partsOf } from "../../../compat/rules/parts.js";
import { recordPlans } from "../../../compat/value-type.js";
import type { Location } from "../../../schema/error.js";
import { namesMatch } from "../../../schema/match.js";
import { type Field, isNamed, type Schema } from "../../../schema/model.js";
import { parseStoredSchema } from "../../../schema/parse/parse.js";
import type { ReaderSchema } from "../../client/announce.js";

interface Part {
  readonly schema: Schema;
  readonly checker: PairChecker;
}

interface LostField {
  /** The field as `Record.field`, with the reader's names. */
  readonly label: string;
  /** The path that the field would have in the writer's schema. */
  readonly path: string;
  /** The location of the writer's record that no longer has the field. */
  readonly location: Location;
}

export class ParsedBuild {
  private readonly parts: readonly Part[];

  constructor(schemas: readonly ReaderSchema[]) {
    this.parts = schemas.map(({ schema, options }) => ({
      schema: parseStoredSchema(schema),
      checker: new PairChecker(options),
    }));
  }

  canRead(writer: Schema): boolean {
    return this.pairs(writer).every(([{ schema, checker }, written]) => checker.canRead(schema, written));
  }

  /** Gives the incompatibilities, located in the writer's schema, which the messages call `name`. */
  breaks(writer: Schema, name: string): Finding[] {
    const voice = { reader: "the reader", writer: name, editable: "writer", bothWays: false } as const;
    return this.pairs(writer)
      .flatMap(([{ schema, checker }, written]) => checker.issues(schema, written))
      .filter((issue) => isBreak(issue) && !issue.violation.repeated)
      .map((issue) => findingOf(issue, voice))
      .sort(byLocation);
  }

  /** Gives the fields that `previous` filled and that now get their default. One without a default is a break. */
  lostFields(previous: Schema, writer: Schema): LostField[] {
    const plansOf = (version: Schema): ReturnType<typeof recordPlans> =>
      this.pairs(version).flatMap(([{ schema }, written]) => recordPlans(schema, written));
    const filled = new Set<Field>(
      plansOf(previous).flatMap((plan) =>
        plan.body().steps.flatMap((step) => (step.kind === "read" ? step.reader : [])),
      ),
    );
    return plansOf(writer).flatMap((plan) =>
      plan
        .body()
        .absent.filter((field) => field.default && filled.delete(field))
        .map((field) => ({
          label: `${plan.reader.name}.${field.name}`,
          path: [partsOf(writer).find(({ kind, type }) => kind === "type" && type === plan.writer)?.path, field.name]
            .filter(Boolean)
            .join("."),
          location: plan.writer.json.location,
        })),
    );
  }

  /**
   * Pairs the build's schemas with the types that they must read. With several schemas, each type goes to the one of
   * its name. A build without a schema can read anything, and has no pairs.
   */
  private pairs(writer: Schema): [Part, Schema][] {
    const { parts } = this;
    if (parts.length < 2) return parts.map((part) => [part, writer]);
    return branchesOf(writer).map((branch) => {
      const isSame = ({ schema }: Part): boolean =>
        isNamed(branch) ? isNamed(schema) && schema.fullName === branch.fullName : schema.type === branch.type;
      const isAlike = ({ schema }: Part): boolean =>
        branchesOf(schema).some((own) => isNamed(own) && isNamed(branch) && namesMatch(own, branch));
      return [parts.find(isSame) ?? parts.find(isAlike) ?? parts[0]!, branch];
    });
  }
}
