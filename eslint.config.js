import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** A library's folders, each of which may import only from those before it. */
const LAYERS = {
  reconcile: ['kinds', 'client', 'cache', 'queue', 'writes', 'controller', 'manager', 'cli'],
  claims: ['copier', 'core', 'workloads', 'migrate', 'released', 'owned'],
  testing: ['programs', 'control-plane', 'provisioner', 'faults', 'explorer'],
};

/** What each project's source may import, by the tags in the projects' package.json. */
const IMPORTS = {
  runtime: [],
  library: ['runtime'],
  testing: ['runtime', 'library', 'testing'],
  controller: ['runtime', 'library'],
  plugin: ['runtime', 'library', 'controller'],
  tools: ['runtime', 'library', 'testing'],
};

export default defineConfig(
  { ignores: ['**/dist/', '.nx/', 'coverage/', '**/*.generated.ts'] },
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
  {
    files: ['{libs,packages}/*/src/**', 'tools/src/**'],
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        {
          depConstraints: Object.entries(IMPORTS).map(([sourceTag, onlyDependOnLibsWithTags]) => ({
            sourceTag,
            onlyDependOnLibsWithTags,
          })),
          // The libraries' own tests use the test library, which is built on them.
          ignoredCircularDependencies: [['*', '@stowage/testing']],
        },
      ],
    },
  },
  Object.entries(LAYERS).flatMap(([library, layers]) =>
    layers.map((layer, i) => {
      const regex = `^([.][.]/)+(${[...layers.slice(i + 1), 'index', 'workspace'].join('|')})[/.]`;
      const patterns = [{ regex, message: `The layers are, in order: ${layers.join(', ')}.` }];
      return {
        files: [`libs/${library}/src/${layer}/**`],
        rules: { 'no-restricted-imports': ['error', { patterns }] },
      };
    }),
  ),
  {
    // Tests need no annotations, and read objects whose shape they have just asserted.
    files: ['**/test/**/*.ts', '**/*.test.ts', 'docs/examples/*/test.ts', 'e2e/**/*.ts'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
      '@typescript-eslint/no-floating-promises': 'error',
    },
    languageOptions: { parserOptions: { project: './tsconfig.json' } },
  },
);
