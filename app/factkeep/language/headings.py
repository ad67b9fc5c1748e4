"""A statement from a document opens with the headings that it stood under: "Returns > Sale items: ..."."""

HEADING_JOINT = " > "
