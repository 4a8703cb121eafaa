package cuda

func (c *Context) Handle() uintptr { return c.handle }
