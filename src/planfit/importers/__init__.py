"""Other formats as studies: one importer a file, and the parts that they share."""
