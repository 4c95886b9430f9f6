"""Pure functions from molecules to codes and arrays. Nothing here touches a database."""
