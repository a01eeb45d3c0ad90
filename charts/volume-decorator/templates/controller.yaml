{{ include "stowage-library.controller" (dict "root" .) }}
