// One suite, so that its parts share one control plane. Choose a part with -t.
import './mounts/devices.ts';
import './mounts/kernel.ts';
import './mounts/foreign.ts';
import './mounts/record.ts';
import './mounts/command.ts';
import './mounts/stuck.ts';
