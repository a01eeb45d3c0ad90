import { parseAllDocuments } from 'yaml';

/** The documents of a file of YAML or JSON, as kubectl reads them. An error names the line, but never quotes it. */
export function* documentsIn(bytes: Buffer): Generator {
  // PowerShell's `>` writes UTF-16, which kubectl accepts.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.subarray(0, 2).toString('hex')] ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
  for (const document of parseAllDocuments(text, { merge: true, prettyErrors: false, uniqueKeys: false })) {
    const [error] = document.errors;
    if (error) throw new Error(`${error.message} (line ${text.slice(0, error.pos[0]).split('\n').length})`);
    yield document.toJS();
  }
}
