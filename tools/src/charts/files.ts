import { execute } from '@stowage/testing';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { binOf, CONTROLLER_NAMES, ROOT, type ControllerName } from '../workspace.ts';
import { CHARTS } from './clone.ts';
import { commonValues, GLOBAL } from './common-values.ts';
import { chartOf } from './controller-chart.ts';
import { object, toggle, toSchema, toTable, toYaml, type Values } from './value.ts';

const LIBRARY = 'stowage-library';
const HEADER = '# Written by `npm run generate`.\n';
const TABLE = /(?<=<!-- values -->\n)[^]*(?=<!-- \/values -->)/;

// The library chart puts the real namespaces in place of these two.
const ELECTION = ['--leader-elect', '--leader-election-namespace=lease-namespace'];
const NAMESPACED = ['--namespace=watched-namespace'];

/** Each file's text, by its path in a chart or in `charts/`. */
type Files = Record<string, string>;

/** All that is generated in `charts/`, as it should be. The bins must have been built. */
export async function generatedFiles(): Promise<Files> {
  const { version, description } = await packageIn(ROOT);
  const charts: Record<string, Files> = {
    '.': { 'README.md': await readmeWith('.', { global: GLOBAL, ...commonValues('stowage/NAME') }) },
    [LIBRARY]: libraryFiles(version),
    stowage: await umbrellaFiles(version, description),
  };
  for (const name of CONTROLLER_NAMES) charts[name] = await controllerFiles(name, version);

  const style = await resolveConfig(CHARTS);
  const files: Files = {};
  for (const [folder, chart] of Object.entries(charts))
    for (const [filepath, text] of Object.entries(chart))
      files[join(folder, filepath)] = filepath.startsWith('generated/')
        ? text
        : await format(text, { ...style, filepath });
  return files;
}

function libraryFiles(version: string): Files {
  const description = 'Templates that deploy an operator built on stowage/reconcile';
  const defaults = {
    about: 'A chart takes these with `import-values: [defaults]`.',
    values: commonValues(''),
  };
  return {
    'Chart.yaml': chartYaml({ name: LIBRARY, description, type: 'library', version }),
    'values.yaml':
      HEADER + toYaml({ exports: { about: 'For charts that use this one.', values: { defaults } } }),
  };
}

async function umbrellaFiles(version: string, description: string): Promise<Files> {
  const values: Values = {};
  for (const name of CONTROLLER_NAMES) {
    const enabled = toggle(`Install [${name}](../${name}).`, (await chartOf(name)).onInUmbrella ?? false);
    values[name] = { about: `Takes every value of the ${name} chart.`, open: true, values: { enabled } };
  }
  const dependencies = [
    // `helm dependency build` does not recurse, so the controllers' charts find their templates here.
    dependency(LIBRARY, version),
    ...CONTROLLER_NAMES.map((name) => ({ ...dependency(name, version), condition: `${name}.enabled` })),
  ];
  return {
    'Chart.yaml': chartYaml({ name: 'stowage', description, version, appVersion: version, dependencies }),
    ...valuesFiles(description, values),
    'README.md': await readmeWith('stowage', values),
  };
}

async function controllerFiles(name: ControllerName, version: string): Promise<Files> {
  const { values, roles = { default: [] }, nodeRoles = {} } = await chartOf(name);
  const { description } = await packageIn(`${ROOT}packages/${name}/`);
  const dependencies = [dependency(LIBRARY, version)];
  const files: Files = {
    'Chart.yaml': chartYaml({ name, description, version, appVersion: version, dependencies }),
    ...valuesFiles(description, { ...values, ...commonValues(`stowage/${name}`) }),
    'README.md': await readmeWith(name, values),
  };

  const commands: Record<string, string[]> = { crds: ['crds'] };
  for (const [set, args] of Object.entries(roles)) {
    const file = set === 'default' ? 'roles' : `roles-${set}`;
    commands[file] = ['rbac', ...args, ...ELECTION];
    if ('watchNamespaces' in values)
      commands[`${file}-namespaced`] = ['rbac', ...args, ...ELECTION, ...NAMESPACED];
  }
  for (const [set, args] of Object.entries(nodeRoles)) commands[`roles-${set}`] = ['rbac', ...args];
  for (const [file, args] of Object.entries(commands)) {
    const output = await execute(process.execPath, [binOf(name), ...args]);
    files[`generated/${file}.yaml`] = `# stowage-${name} ${args.join(' ')}\n${output}`;
  }
  return files;
}

function chartYaml(fields: object): string {
  return HEADER + stringify({ apiVersion: 'v2', ...fields, kubeVersion: '>=1.30.0-0' });
}

function dependency(name: string, version: string): object {
  return { name, version, repository: `file://../${name}` };
}

function valuesFiles(about: string, own: Values): Files {
  const values = { global: GLOBAL, ...own };
  // Helm itself adds these keys, so a closed schema has to allow them.
  const implicit = {
    enabled: toggle('Whether a parent chart installs this one.', true),
    [LIBRARY]: object('The values of the library chart, which are not read.'),
  };
  const schema = toSchema({ about, values: { ...values, ...implicit } });
  return {
    'values.yaml': `${HEADER}\n${toYaml(values)}`,
    'values.schema.json': JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', ...schema }),
  };
}

/** A README is written by hand, but for the table between its two marks. */
async function readmeWith(folder: string, values: Values): Promise<string> {
  const path = `${CHARTS}${folder}/README.md`;
  const readme = await readFile(path, 'utf8');
  if (!TABLE.test(readme)) throw new Error(`${path} needs the lines <!-- values --> and <!-- /values -->`);
  return readme.replace(TABLE, () => `\n${toTable(values)}\n\n`);
}

async function packageIn(folder: string): Promise<{ version: string; description: string }> {
  return JSON.parse(await readFile(`${folder}package.json`, 'utf8')) as {
    version: string;
    description: string;
  };
}
