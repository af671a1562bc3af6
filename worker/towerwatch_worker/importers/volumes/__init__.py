"""Turn scans and masks into one version of a data set of volumes.

`nifti_cases` or `record_cases` finds the `candidates`. Each is read twice. The `survey` finds what
is wrong with it and what it holds, from which come the `structures`, the split and the `settings`.
Only then can it be prepared and stored. `job` has the order of all this.
"""
