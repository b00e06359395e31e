"""Feeding each service's stored records to its monitor."""
