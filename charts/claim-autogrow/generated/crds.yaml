# stowage-claim-autogrow crds
