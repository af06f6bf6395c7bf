"""Reading what sessions stored: transcripts, search and exports."""
