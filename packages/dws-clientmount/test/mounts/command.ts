import { describe, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { BIN } from '../node/mounter.ts';
import { node } from './site.ts';

describe('the command', () => {
  const bin = (...args: string[]) => spawnSync(process.execPath, [BIN, ...args], { encoding: 'utf8' });

  test('it needs a mount root, and has no dry run and no election', async () => {
    const rootless = [
      '--node-name=n1',
      `--state-dir=${node.stateDir}`,
      `--kubeconfig=${node.proxy.kubeconfig}`,
    ];
    expect(bin('mount', ...rootless)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--mount-root'),
    });
    for (const flag of ['--dry-run', '--leader-elect']) expect(await node.launch(flag).exited).toBe(2);
  });

  test("the systemd unit's flags exist, and it asks for no mount namespace", async () => {
    const unit = await readFile(
      new URL('../../systemd/stowage-dws-clientmount.service', import.meta.url),
      'utf8',
    );
    const flags = unit.replace('${NODE_NAME}', 'n1').match(/(?<=^ {2})--\S+/gm)!;
    expect(bin('rbac', 'mount', ...flags)).toMatchObject({ status: 0, stderr: '' });
    expect(unit).not.toMatch(/^(Private|Protect|ReadOnly|ReadWrite|Inaccessible|Bind|MountFlags)/m);
  });

  test('one node needs rights in its own namespace only', () => {
    const roles = parseAllDocuments(bin('rbac', 'mount', '--node-name=n1').stdout).map((role) => role.toJS());
    expect(roles).toMatchObject([{ kind: 'Role', metadata: { namespace: 'n1' } }]);
  });
});
