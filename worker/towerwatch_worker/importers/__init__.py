"""Turn what a user has into one version of a data set: shards, an index and a list of problems.

One of the `sources` yields `members`. `decoding` turns each into a record in the `spool`. One of
the `layouts` gives the pictures their labels, `splitting` their sides, `findings` says what looks
wrong, and `packing` writes the result. Only the source and the layout know of archives and
folders, and only `job` knows them all. What is known of each file and example lies on disk, in the
`ledger`, so that memory does not grow with their number.

Scans are spooled as they are. If `kinds` finds that they are the data, `volumes` takes over.
"""
