"""The database. Only this package and the migrations speak SQL."""
