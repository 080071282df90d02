"""The five views of a study, which the Study screen and the report share."""
