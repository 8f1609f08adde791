---
# Importing this entry point makes the role's defaults known to a play that does not run the role.
[]
