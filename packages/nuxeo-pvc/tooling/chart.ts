import { DEFAULT_COPY_IMAGE, DEFAULT_MAX_RETAINED_VOLUMES } from '@stowage/claims';
import {
  duration,
  integer,
  list,
  NAMESPACE_PATTERN,
  text,
  WATCH_NAMESPACES,
  type ControllerChart,
} from '@stowage/tools';

export const chart: ControllerChart = {
  values: {
    watchNamespaces: WATCH_NAMESPACES,
    maxRetainedVolumes: integer(
      'How many volumes `Recreate` and `Migrate` may leave behind for one namespace. No quota counts them.',
      DEFAULT_MAX_RETAINED_VOLUMES,
      0,
      999_999,
    ),
    migration: {
      about: 'The Job that copies a volume under the policy `Migrate`.',
      values: {
        namespace: text(
          "Where it runs, and the only place where the controller may create Jobs. It must exist, and admit `baseline` pods. Empty means the release's.",
          '',
          { pattern: `^(${NAMESPACE_PATTERN})?$` },
        ),
        image: text(
          'Its image, with bash and GNU tools. `global.imageRegistry` does not move it.',
          DEFAULT_COPY_IMAGE,
          {
            pattern: '^\\S+$',
          },
        ),
        deadline: duration('How long a copy may take before it is rolled back, from `1s` to `720h`.', '12h'),
        dropAttributes: list(
          'Extended attributes that a new volume need not keep, such as `system.nfs4_acl`.',
          [],
          { type: 'string', minLength: 1 },
        ),
      },
    },
  },
  // The template puts the real namespace in place of this one.
  roles: { default: ['--copy-namespace=copy-namespace'] },
};
