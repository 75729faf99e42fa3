"""The live ledger: its vocabulary, its reader, its editor and its file."""
