"""A practitioner's own case: from kinds of question and a spreadsheet to a decision memo."""
