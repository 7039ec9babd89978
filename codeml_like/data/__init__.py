"""Alignments, trees and genetic codes, and their readers."""
