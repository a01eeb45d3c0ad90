import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** A library's folders, each of which may import only from those before it. */
const LAYERS = {
  reconcile: ['kinds', 'client', 'cache', 'queue', 'writes', 'controller', 'manager', 'cli'],
  testing: ['programs', 'control-plane', 'provisioner', 'faults', 'explorer'],
};

/** The libraries that each part's source may import. */
const LIBRARIES = {
  'libs/reconcile': [],
  'libs/kubelet-stats': ['reconcile'],
  'libs/claims': ['reconcile'],
  'libs/testing': ['reconcile', 'claims'],
  'packages/*': ['reconcile', 'claims', 'kubelet-stats'],
};

const workspaces =
  'libs|packages|reconcile|claims|kubelet-stats|testing|userdata-volumes|nuxeo-pvc|kubevirt-csi-tenant|volume-decorator|dws-clientmount';
const entryPoints = {
  regex: `^(\\.\\./)+(${workspaces})/(.+/)?(src|dist)/`,
  message: 'Import another workspace by its name.',
};
const only = (libraries) => ({
  regex: `^(@stowage|stowage)/(?!(${libraries.join('|')})$)`,
  message: 'Imports point one way: packages, then claims, then reconcile.',
});
const restrict = (files, ...patterns) => ({
  files: [files],
  rules: { 'no-restricted-imports': ['error', { patterns: [entryPoints, ...patterns] }] },
});

export default defineConfig(
  { ignores: ['**/dist/', '.nx/', 'coverage/'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: { process: 'readonly', URL: 'readonly' } } },
  {
    files: ['**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: './tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      // It misfires on winston's transports and on Node's streams.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  restrict('**/*.ts'),
  Object.entries(LIBRARIES).map(([part, libraries]) => restrict(`${part}/src/**`, only(libraries))),
  // kubelet-stats is not published, so only what is bundled may use it.
  restrict('libs/claims/src/plugin/**', only(LIBRARIES['packages/*'])),
  Object.entries(LAYERS).flatMap(([library, layers]) =>
    layers.map((layer, i) =>
      restrict(`libs/${library}/src/${layer}/**`, only(LIBRARIES[`libs/${library}`]), {
        regex: `^\\.\\./(${[...layers.slice(i + 1), 'index'].join('|')})[/.]`,
        message: `The layers are, in order: ${layers.join(', ')}.`,
      }),
    ),
  ),
  {
    // Tests need no annotations, and read objects whose shape they have just asserted.
    files: ['**/test/**/*.ts', '**/*.test.ts', 'e2e/**/*.ts'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
      '@typescript-eslint/no-floating-promises': 'error',
    },
    languageOptions: { parserOptions: { project: './tsconfig.json' } },
  },
);
