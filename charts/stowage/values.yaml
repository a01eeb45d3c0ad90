# Written by `npm run generate`.

# Shared with the other charts of a release.
global:
  # Put before `image.repository`. Empty: `stowage/*` must be loaded into the nodes.
  imageRegistry: ''
  # Pull secrets of every pod, as names or as `{name: ...}`.
  imagePullSecrets: []

# Takes every value of the userdata-volumes chart.
userdata-volumes:
  # Install [userdata-volumes](../userdata-volumes).
  enabled: false

# Takes every value of the nuxeo-pvc chart.
nuxeo-pvc:
  # Install [nuxeo-pvc](../nuxeo-pvc).
  enabled: false

# Takes every value of the kubevirt-csi-tenant chart.
kubevirt-csi-tenant:
  # Install [kubevirt-csi-tenant](../kubevirt-csi-tenant).
  enabled: false

# Takes every value of the volume-decorator chart.
volume-decorator:
  # Install [volume-decorator](../volume-decorator).
  enabled: true

# Takes every value of the dws-clientmount chart.
dws-clientmount:
  # Install [dws-clientmount](../dws-clientmount).
  enabled: false

# Takes every value of the claim-autogrow chart.
claim-autogrow:
  # Install [claim-autogrow](../claim-autogrow).
  enabled: false
