import { duration, list, text, WATCH_NAMESPACES, type ControllerChart } from '@stowage/tools';

// The kubelet would expand $(NAME) in an argument, but not in a volume's path.
const FOLDER = { type: 'string', pattern: '^/[^$:]+$' };
const SECONDS = { minimum: 0.1, maximum: 3600 };

export const chart: ControllerChart = {
  values: {
    mode: text(
      'Required. `mount` really mounts, on each node. `acknowledge` only reports mounts as ready.',
      '',
      {
        enum: ['', 'mount', 'acknowledge'],
      },
    ),
    mount: {
      about: 'For the mode `mount`.',
      values: {
        roots: list('Required for `mount`. Folders of the node below which targets may lie.', [], FOLDER),
        stateDir: text(
          'Folder of the node for the record. Keep it while anything is mounted.',
          '/var/lib/stowage-dws-clientmount',
          FOLDER,
        ),
        lvmConfigDir: text("Folder of the node that holds LVM's configuration.", '/etc/lvm', FOLDER),
        allowOptions: list('More mount options to allow, as `NAME` or `NAME=VALUE`.', [], { type: 'string' }),
        finalizer: text("The finalizer's name. Empty means DWS's."),
        commandTimeout: duration('How long a command may take, from `100ms` to `1h`.', '1m', SECONDS),
        checkInterval: duration('How often each mount is checked, from `100ms` to `1h`.', '10s', SECONDS),
      },
    },
    acknowledge: {
      about: 'For the mode `acknowledge`.',
      values: {
        namespacePrefix: text('Serve the namespaces whose names start with this.', 'compute', {
          minLength: 1,
        }),
      },
    },
    watchNamespaces: WATCH_NAMESPACES,
  },
  roles: { acknowledge: ['acknowledge'] },
  nodeRoles: { mount: ['mount'] },
};
