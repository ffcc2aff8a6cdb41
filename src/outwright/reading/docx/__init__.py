"""Word files, read from their XML: python-docx passes over tracked insertions and content controls."""
