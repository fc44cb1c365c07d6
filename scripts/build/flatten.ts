// Joins TypeScript modules into one, types and comments included, which no bundler does. The copy of the runtime must
// be TypeScript, since tsc emits no other file, and one module, since V8 runs it much slower as several.
import ts from "typescript";

function identifiersIn(node: ts.Node): ts.Identifier[] {
  const found = ts.isIdentifier(node) ? [node] : [];
  node.forEachChild((child) => void found.push(...identifiersIn(child)));
  return found;
}

/** The joined module has one scope and no imports, so each name must mean the same thing in every file. */
function requireOneMeaning(files: readonly ts.SourceFile[], checker: ts.TypeChecker): void {
  const meanings = new Map<string, ts.Symbol>();
  for (const file of files) {
    for (const symbol of checker.getSymbolsInScope(file, ts.SymbolFlags.ModuleMember)) {
      const target = originalOf(symbol, checker);
      if (target.name !== symbol.name || (meanings.get(symbol.name) ?? target) !== target) {
        throw new Error(`${file.fileName}: ${symbol.name} must be the one name of one thing in all the joined files.`);
      }
      meanings.set(symbol.name, target);
    }
  }
}

function originalOf(symbol: ts.Symbol, checker: ts.TypeChecker): ts.Symbol {
  const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return checker.getExportSymbolOfSymbol(target);
}

function textWithoutExport(statement: ts.Statement): string {
  const comments = statement.getFullText().slice(0, statement.getLeadingTriviaWidth());
  return `${statement.pos === 0 ? "\n\n" : ""}${comments}${statement.getText().replace(/^export /, "")}`;
}

/** Gives one module with the exports of `entry`. */
export function flatten(entry: string): string {
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  // A program lists each file after those that it imports, which is the order they run in.
  const files = program.getSourceFiles();
  requireOneMeaning(files, checker);
  const statements = files
    .flatMap((file) => file.statements)
    .filter((statement) => !ts.isImportDeclaration(statement) && !ts.isExportDeclaration(statement));
  const statementsOf = (symbol: ts.Symbol | undefined): ts.Node[] =>
    (symbol ? (originalOf(symbol, checker).declarations ?? []) : []).flatMap(
      (declaration) =>
        ts.findAncestor(declaration, (node) => !ts.isSourceFile(node) && ts.isSourceFile(node.parent)) ?? [],
    );

  // What the exports do not reach is left out, since a user's `noUnusedLocals` would report it.
  const exports = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!);
  const sideEffects = statements.filter((one) => !ts.isVariableStatement(one) && !ts.isDeclarationStatement(one));
  const reached = new Set([...exports.flatMap(statementsOf), ...sideEffects]);
  for (const statement of reached) {
    for (const name of identifiersIn(statement)) {
      const symbol = checker.getShorthandAssignmentValueSymbol(name.parent) ?? checker.getSymbolAtLocation(name);
      for (const needed of statementsOf(symbol)) reached.add(needed);
    }
  }

  const body = statements.filter((statement) => reached.has(statement)).map(textWithoutExport);
  const names = exports.map((symbol) => {
    const { flags, name } = originalOf(symbol, checker);
    const isType = !(flags & ts.SymbolFlags.Value) || symbol.declarations!.some(ts.isTypeOnlyExportDeclaration);
    return `  ${isType ? "type " : ""}${name === symbol.name ? name : `${name} as ${symbol.name}`},\n`;
  });
  return `${body.join("").trim()}\n\nexport {\n${names.join("")}};`;
}
