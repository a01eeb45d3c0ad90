{{ include "stowage-library.measuringController" (dict "root" .) }}
