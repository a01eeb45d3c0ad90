import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { LIBRARIES } from '../src/package/names.ts';
import { ROOT } from '../src/workspace.ts';

const entryOf = (library: string) => join(ROOT, 'libs', library, 'src/index.ts');
const manifestOf = (folder: string) => JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8'));

// Only the libraries' own files are read, which is quick: no type is needed.
const program = ts.createProgram({
  rootNames: LIBRARIES.flatMap((library) =>
    ts.sys.readDirectory(join(ROOT, 'libs', library, 'src'), ['.ts']),
  ),
  options: { module: ts.ModuleKind.NodeNext, noResolve: true, noLib: true, types: [] },
});
const checker = program.getTypeChecker();

const exportsOf = (library: string) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entryOf(library))!)!);

function isDocumented(symbol: ts.Symbol) {
  // `export * as Type` hands on another package, with its own comments.
  if (symbol.declarations?.some(ts.isNamespaceExport)) return true;
  const original = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return original.getDocumentationComment(checker).length > 0;
}

test.each(LIBRARIES)('every symbol that %s exports has a doc comment', (library) => {
  const symbols = exportsOf(library);
  expect(symbols).not.toEqual([]);
  expect(symbols.filter((symbol) => !isDocumented(symbol)).map(({ name }) => name)).toEqual([]);
});

test.each(LIBRARIES)("every symbol that %s exports is named in the library's README", (library) => {
  const readme = readFileSync(join(ROOT, 'libs', library, 'README.md'), 'utf8');
  const words = new Set(
    readme
      .match(/```[^]*?```|`[^`]+`/g)!
      .join(' ')
      .split(/\W+/),
  );
  expect(
    exportsOf(library)
      .map(({ name }) => name)
      .filter((name) => !words.has(name)),
  ).toEqual([]);
});

test("the package depends on just what the libraries do, since npm installs no workspace's dependencies", () => {
  const needed = LIBRARIES.flatMap((library) => Object.entries(manifestOf(`libs/${library}`).dependencies));
  expect(new Set(Object.entries(manifestOf('.').dependencies))).toEqual(
    new Set([...new Map(needed)].filter(([name]) => !name.startsWith('@stowage/'))),
  );
});
