# The package is named by its folder of macros. The repository's root would hold this project too, and where dbt cannot
# make a symbolic link it copies the folder that it is given.
packages:
  - local: ../../sql
