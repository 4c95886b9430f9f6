"""Jobs that write: ingest, deriving vectors, training and evaluation."""
