import { execute } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Makes NAME.crt and NAME.key in the folder, for a root, an intermediate, a server, a proxy and a client. */
export async function makeCertificates(folder: string) {
  const make = (name: string, issuer: string | undefined, ...extensions: string[]) =>
    execute(
      'openssl',
      [
        ...`req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.crt`.split(
          ' ',
        ),
        ...(issuer ? ['-CA', `${issuer}.crt`, '-CAkey', `${issuer}.key`] : []),
        ...extensions.flatMap((extension) => ['-addext', extension]),
      ],
      { cwd: folder },
    );
  const leaf = 'basicConstraints=CA:false';
  await make('root', undefined);
  await make('intermediate', 'root');
  await make('server', 'intermediate', leaf, 'subjectAltName=DNS:cluster.invalid');
  await make('proxy', 'root', leaf, 'subjectAltName=IP:127.0.0.1');
  await make('reader', 'root', leaf);
  const text = (file: string) => readFile(join(folder, file), 'utf8');
  await writeFile(join(folder, 'chain.crt'), (await text('server.crt')) + (await text('intermediate.crt')));
  return text;
}
