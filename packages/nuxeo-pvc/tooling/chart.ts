import { DEFAULT_COPY_IMAGE, DEFAULT_MAX_RETAINED_VOLUMES } from '@stowage/claims';
import {
  duration,
  integer,
  list,
  NAMESPACE_PATTERN,
  text,
  toggle,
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
      about: 'How a volume is copied under the policy `Migrate`.',
      values: {
        live: toggle(
          "Copy ahead, by two pods beside the claim's. An admission policy keeps the controller from creating any other pod there.",
          true,
        ),
        namespace: text(
          "Where an offline copy runs, and the only place where the controller may create Jobs. It must exist, and admit `baseline` pods. Empty means the release's.",
          '',
          { pattern: `^(${NAMESPACE_PATTERN})?$` },
        ),
        image: text(
          'The image, with bash and GNU tools, and for `live` Node.js and Perl. `global.imageRegistry` does not move it.',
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
  roles: {
    default: ['--copy-namespace=copy-namespace'],
    live: ['--copy-namespace=copy-namespace', '--copy-live'],
  },
};
