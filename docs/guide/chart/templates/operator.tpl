{{ include "stowage-library.controller" (dict "root" . "editable" (list "sandboxes")) }}
