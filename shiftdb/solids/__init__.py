"""Periodic structures: site shieldings learned from SOAP vectors."""
