/** Splits text into lines as it arrives, a batch for each chunk. An unfinished last line is dropped. */
export async function* linesOf(
  chunks: AsyncIterable<string>,
  mostCharacters: number,
): AsyncGenerator<string[]> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + (lines[0] ?? '');
    if (lines[0].length > mostCharacters)
      throw new RangeError(`A watch event is longer than ${mostCharacters} characters`);
    unfinished = lines.pop() ?? '';
    yield lines;
  }
}
