// Works out what a registration would do, with all of the checker's findings. Nothing is stored.
import type { Finding } from "../../../compat/finding.js";
import { ApiError, InvalidSchema } from "../errors.js";
import { findingsOfReaders } from "../readers/findings.js";
import { ReferenceReader } from "../references.js";
import { submissionOf } from "../requests/bodies.js";
import { settingsInForce } from "../settings.js";
import type { Transaction } from "../transactions.js";
import type { Flags, DryRun } from "../types.js";
import { checkOf } from "./compatibility.js";
import { admit, prepare, type Proposal } from "./register.js";

/** Without `withReaderAdvice`, the readers are checked only if they could make the registry refuse the schema. */
export async function dryRun(
  transaction: Transaction,
  subject: string,
  body: unknown,
  { normalize = false, withReaderAdvice = true }: Flags<"normalize" | "withReaderAdvice">,
): Promise<DryRun> {
  const { tables, analyse } = transaction;
  const level = (await settingsInForce(transaction, subject)).config.compatibility;
  const explained = async ({ candidate, id, version }: Proposal): Promise<Finding[]> => {
    const earlier = id === undefined ? (await checkOf(tables, candidate)).earlier : [];
    const findings = analyse({ kind: "explain", source: candidate.source, check: { level, earlier }, version });
    const asksReaders = id === undefined && (withReaderAdvice || candidate.settings.protectsReaders);
    return [...findings, ...(asksReaders ? await findingsOfReaders(transaction, candidate) : [])];
  };
  let proposal: Proposal | undefined;
  try {
    const submission = submissionOf(body);
    const prepared = await prepare(transaction, subject, submission, normalize);
    if ("known" in prepared) {
      const { version, id, context } = prepared.known;
      const reader = new ReferenceReader(tables);
      const source = await (submission.schema === undefined
        ? reader.stored(prepared.known)
        : reader.source(context, submission.schema, submission.references));
      const findings = analyse({ kind: "explain", source, check: { level, earlier: [] }, version });
      return { subject, level, outcome: "known", version, id, findings };
    }
    proposal = prepared;
    await admit(transaction, proposal);
    return { subject, level, outcome: "new", version: proposal.version, findings: await explained(proposal) };
  } catch (error) {
    if (!(error instanceof ApiError) || error.status >= 500) throw error;
    const findings = error instanceof InvalidSchema ? error.problems : proposal ? await explained(proposal) : [];
    return {
      subject,
      level,
      outcome: "refused",
      refusal: { error_code: error.code, message: error.message },
      findings,
    };
  }
}
